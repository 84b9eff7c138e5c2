"""Taking brightness and contrast out of pictures."""

import numpy as np

from viewsphere.kernels.gram import squared_norms


def levelled(rows: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Rows of grey levels at unit length, without their part along `flat`, the row of a plain picture.

    Noise that is clipped at black raises a picture's brightness and lowers its contrast; no blur undoes that.
    """
    rows = rows - np.outer(rows @ flat / (flat @ flat), flat)
    # The one grey level keeps a blank picture at zero.
    rows /= np.sqrt(squared_norms(rows) + 1)[:, None]
    return rows
