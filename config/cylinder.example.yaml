# A cylindrical panorama, which CameraInfo cannot describe. For a point in the optical frame,
#   u = cx + fx * atan2(x, z)   and   v = cy + fy * y / hypot(x, z).
# These values are for 180 degrees on 2880x600. Images of the same shape at another size fit too.
/**:
  ros__parameters:
    inputs:
      camera:
        projection: cylindrical
        width_px: 2880
        height_px: 600
        fx_px: 916.7324722093172
        fy_px: 916.7324722093172
        cx_px: 1439.5
        cy_px: 270.0
