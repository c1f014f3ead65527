/* No kernel: the array goes from host to device and back. */
