"""Makes OpenCV build many of its OpenCL programs, by small calls on UMats."""

import importlib

import numpy as np
from opencv_call import calls


def main() -> None:
    cv2 = importlib.import_module("cv2")
    pixels = np.random.default_rng(1).integers(0, 256, (2, 96, 128, 3), np.uint8)
    pairs = {
        "colour": [cv2.UMat(each) for each in pixels],
        "grey": [cv2.UMat(each[..., 0].copy()) for each in pixels],
        "float": [cv2.UMat(each[..., 0].astype(np.float32)) for each in pixels],
    }
    for kind, call in calls(cv2, (128, 96)).values():
        call(*pairs[kind], None)
    (colour, other), (grey, next_grey), (real, next_real) = pairs.values()
    for code in "Lab", "Luv", "YCrCb", "XYZ", "HLS", "BGRA", "YUV_I420", "BGR565":
        cv2.cvtColor(colour, getattr(cv2, f"COLOR_BGR2{code}"))
    for function in cv2.exp, cv2.sqrt, cv2.dft, cv2.meanStdDev, cv2.minMaxLoc, cv2.norm:
        function(real)
    for function in cv2.pyrDown, cv2.pyrUp, cv2.equalizeHist, cv2.integral, cv2.moments:
        function(grey)
    for function in cv2.cartToPolar, cv2.polarToCart, cv2.divide, cv2.accumulateSquare:
        function(real, next_real)
    for interpolation in cv2.INTER_NEAREST, cv2.INTER_CUBIC, cv2.INTER_AREA:
        cv2.resize(colour, (50, 40), interpolation=interpolation)
    cv2.merge(cv2.split(colour))
    cv2.absdiff(colour, other)
    cv2.LUT(grey, cv2.UMat(np.arange(256, dtype=np.uint8)))
    cv2.copyMakeBorder(colour, 2, 2, 2, 2, cv2.BORDER_REFLECT)
    cv2.inRange(colour, (0, 0, 0), (99, 99, 99))
    cv2.reduce(real, 0, cv2.REDUCE_SUM)
    cv2.gemm(real, next_real, 1, None, 0, flags=cv2.GEMM_2_T)
    cv2.remap(grey, real, next_real, cv2.INTER_LINEAR)
    cv2.warpPerspective(colour, np.eye(3), (128, 96))
    cv2.blur(colour, (5, 5))
    cv2.bilateralFilter(grey, 5, 20, 20)
    cv2.Laplacian(grey, cv2.CV_16S, ksize=5)
    cv2.Canny(grey, 50, 100)
    cv2.cornerHarris(grey, 3, 3, 0.04)
    cv2.createCLAHE().apply(grey)
    cv2.matchTemplate(grey, cv2.UMat(grey, (0, 8), (0, 8)), cv2.TM_SQDIFF_NORMED)
    cv2.fastNlMeansDenoising(grey)
    cv2.calcOpticalFlowFarneback(grey, next_grey, None, 0.5, 1, 5, 1, 5, 1.1, 0)
    cv2.createBackgroundSubtractorMOG2().apply(colour)

    cv2.ORB_create().detectAndCompute(grey, None)
    cv2.ocl.finish()


if __name__ == "__main__":
    main()
