#!/usr/bin/env python3
"""Write C source with a function that returns each given file's text by its relative name."""

import sys
from pathlib import Path


def main(output: str, header: str, function: str, folder: str, *files: str) -> None:
    lines = [f'#include "{header}"', "#include <string.h>"]
    lines.append(f"const char *{function}(const char *name) {{")
    for file in map(Path, files):
        name = file.resolve().relative_to(Path(folder).resolve())
        text = "".join(f"\\{byte:03o}" for byte in file.read_bytes())
        lines.append(f'    if (strcmp(name, "{name}") == 0) return "{text}";')
    lines += ["    return NULL;", "}", ""]
    Path(output).write_text("\n".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
