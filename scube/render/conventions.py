"""The rules that every rasteriser follows. All but the near plane are those of gsplat's classic mode."""

NEAR_PLANE_M = 0.2
# A Gaussian this many standard deviations from the camera's plane, along its longest axis, reaches
# behind the camera. Its projection is then no ellipse, and drawing one smears it across the view.
NEAR_PLANE_SIGMAS = 2.0

DILATION_PX2 = 0.3  # Added to every projected variance, so that no splat slips between the pixels.
VIEW_MARGIN = 0.15  # Farther outside the view than this share of its size, perspective stops growing.
MIN_ALPHA = 1 / 255  # A splat ends where it is fainter than this.
MAX_ALPHA = 0.999
MIN_TRANSMITTANCE = 1e-4  # A pixel is finished at the first splat that would leave it less light.
