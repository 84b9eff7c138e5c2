"""The figures as the papers print them."""

VIEW_COUNTS = (30, 60, 145)
#: Tangkuampien and Suter 2006, mean errors in degrees. By table, noise and distance: Tom, then Dwarf.
POSE = {
    (1, "clean", "Euclidean"): ((6.68, 2.97, 1.19), (8.27, 2.98, 1.15)),
    (1, "clean", "IMED"): ((3.38, 1.92, 0.76), (3.99, 1.67, 0.81)),
    (1, "Gaussian", "Euclidean"): ((8.63, 5.88, 3.01), (12.01, 5.22, 2.60)),
    (1, "Gaussian", "IMED"): ((3.44, 2.05, 0.89), (4.04, 1.73, 0.87)),
    (1, "salt and pepper", "Euclidean"): ((10.68, 9.40, 4.56), (16.51, 8.33, 5.07)),
    (1, "salt and pepper", "IMED"): ((4.58, 2.40, 1.34), (4.46, 1.90, 1.07)),
    (2, "clean", "Euclidean"): ((4.44, 2.32, 0.84), (9.40, 3.14, 1.23)),
    (2, "clean", "IMED"): ((3.22, 1.15, 0.59), (3.26, 1.49, 0.68)),
    (2, "Gaussian", "Euclidean"): ((6.28, 5.13, 2.72), (12.72, 5.60, 2.46)),
    (2, "Gaussian", "IMED"): ((3.29, 1.26, 0.69), (3.56, 1.55, 0.75)),
    (2, "salt and pepper", "Euclidean"): ((9.47, 8.64, 4.38), (14.64, 8.57, 4.92)),
    (2, "salt and pepper", "IMED"): ((4.51, 1.75, 1.04), (4.80, 1.83, 1.05)),
}
#: Table 2's view-bubble row, for Tom alone.
VIEW_BUBBLES = ("(36.51)", "", "(0.77)")

INTERVALS = (10, 20, 45, 90)
#: Wu, Wang and Shang, Table I: the feature count and the percentage right at each interval.
RECOGNITION = {
    "SVM": ((45, 95.23), (47, 94.38), (53, 93.20), (49, 90.12)),
    "PCA-SVM": ((27, 94.39), (26, 91.25), (26, 91.19), (27, 89.42)),
    "KPCA-SVM": ((23, 95.55), (24, 96.01), (23, 95.61), (23, 95.43)),
}
