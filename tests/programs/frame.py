"""An OpenCV pipeline on a 1080p frame: a yellow disc on a grainy gradient, softened and then filtered."""

import cv2
import numpy as np


def main() -> None:
    y, x = np.mgrid[0:1080, 0:1920]
    frame = np.dstack([x * 255 // 1920, y * 255 // 1080, np.zeros_like(x)]).astype(np.uint8)
    cv2.circle(frame, (960, 540), 300, (20, 200, 230), -1)
    frame = cv2.add(frame, np.random.default_rng(1).integers(0, 24, frame.shape, dtype=np.uint8))
    softened = cv2.GaussianBlur(cv2.UMat(frame), (3, 3), 0.5)
    print(cv2.filter2D(softened, -1, np.full((3, 3), 0.1, np.float32)).get().sum())


main()
