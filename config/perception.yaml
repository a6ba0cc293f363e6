# Every setting at its default, for `params_file:=` and `drivesal replay --params`.
# Copy it and keep the lines that you change. `make settings` writes this file.
/**:
  ros__parameters:
    # `auto` takes CUDA when present; or `cpu`, `cuda`, `cuda:N`.
    device: "auto"
    # `fast` is the device's tuned path; `float32` is plain PyTorch, the reference.
    precision: "fast"

    vehicle:
      # From `base_link` forward to the front bumper.
      front_m: 2.2
      # From `base_link` back to the rear bumper.
      rear_m: 2.2
      # Width of the footprint.
      width_m: 1.8
      # Turns a steering angle into a curvature.
      wheelbase_m: 2.7
      # Width of the lanes laid along the ego path.
      lane_width_m: 3.5

    inputs:
      # The frame of all results: on the ground, x forward, z up.
      base_frame: "base_link"
      # On a vehicle, the longest that an image waits for a late sensor.
      max_wait_s: 0.1

      camera:
        # The topic. Empty: the default name, or by type in a bag. `none`: unused.
        topic: ""
        # `receive` replaces the sensor's stamps with the time of arrival.
        stamps: "header"
        # Added to the stamps, to bring them onto the common clock.
        offset_s: 0.0
        # No image for this long is an error.
        timeout_s: 1.0
        # Replaces the frame in the messages' headers.
        frame_id: ""
        # x, y, z in the base frame, in place of TF.
        # position_m: []
        # Roll, pitch, yaw that go with `position_m`. Zeros are level and face forward.
        # rpy_deg: []
        # The CameraInfo topic. Empty: the default name, or by type in a bag. `none`: unused.
        info_topic: ""
        # Replaces the encoding that a driver has labelled wrongly.
        encoding: ""
        # The bits in use in a 16-bit image.
        bit_depth: 16
        # Images are rectified: use CameraInfo's R and P, not K and D.
        rectified: false
        # The images bear the other stereo camera's frame, so the baseline in P applies.
        shares_stereo_frame: false
        # The lens comes from CameraInfo, or from the settings below.
        projection: "camera_info"
        # Image width that the lens was calibrated at; 0: as received.
        width_px: 0
        # Image height that goes with `width_px`.
        height_px: 0
        # Focal length; of a cylinder, pixels to the radian.
        fx_px: 0.0
        # Vertical focal length; 0: the same as `fx_px`.
        fy_px: 0.0
        # Principal point, in a strip within each camera; -1: the centre.
        cx_px: -1.0
        # The row of the principal point; -1: the centre.
        cy_px: -1.0
        # Of a pinhole, or of each camera in a strip.
        distortion_model: "plumb_bob"
        # Coefficients in CameraInfo's order.
        # distortion: []
        # Heading of each camera in a strip, left to right. Left is positive.
        # strip_yaws_deg: []
        # fx, fy, cx, cy of each camera in turn, where a strip's cameras differ.
        # strip_intrinsics_px: []

      lidar:
        # The topic. Empty: the default name, or by type in a bag. `none`: unused.
        topic: ""
        # `receive` replaces the sensor's stamps with the time of arrival.
        stamps: "header"
        # Added to the stamps, to bring them onto the common clock.
        offset_s: 0.0
        # Data further than this from an image is not used.
        timeout_s: 0.12
        # Replaces the frame in the messages' headers.
        frame_id: ""
        # x, y, z in the base frame, in place of TF.
        # position_m: []
        # Roll, pitch, yaw that go with `position_m`. Zeros are level and face forward.
        # rpy_deg: []

      ego:
        # The topic. Empty: the default name, or by type in a bag. `none`: unused.
        topic: ""
        # `receive` replaces the sensor's stamps with the time of arrival.
        stamps: "header"
        # Added to the stamps, to bring them onto the common clock.
        offset_s: 0.0
        # Data further than this from an image is not used.
        timeout_s: 0.3
        # Turns the topic's speed into m/s forward.
        speed_scale: 1.0
        # Turns the topic's yaw rate into rad/s to the left.
        yaw_rate_scale: 1.0
        # `world` for a driver that gives velocity along the map's axes.
        twist_frame: "body"
        # Autoware's SteeringReport. Empty: by type, in a bag only.
        steering_topic: ""
        # Autoware's TurnIndicatorsReport. Empty: by type, in a bag only.
        turn_signal_topic: ""

      can:
        # The raw CAN topic. Empty: the default name, or by type in a bag. `none`: unused.
        topic: ""
        # The DBC file. Once it is set, ego motion comes from CAN.
        dbc: ""
        # MESSAGE.SIGNAL of the speed.
        speed: ""
        # Replaces the DBC's unit: m/s, km/h or mph.
        speed_unit: ""
        # MESSAGE.SIGNAL of the yaw rate.
        yaw_rate: ""
        # Replaces the DBC's unit: rad/s or deg/s.
        yaw_rate_unit: ""
        # MESSAGE.SIGNAL of the steering angle.
        steering: ""
        # Replaces the DBC's unit: rad or deg.
        steering_unit: ""
        # Steering angle over road-wheel angle; negative where right is positive.
        steering_ratio: 15.0
        # MESSAGE.SIGNAL, or MESSAGE.SIGNAL=VALUE, of the left indicator.
        turn_left: ""
        # The same for the right indicator.
        turn_right: ""
        # A signal not seen for this long is unknown.
        timeout_s: 0.5

      intention:
        # The topic. Empty: the default name, or by type in a bag. `none`: unused.
        topic: ""
        # `receive` replaces the sensor's stamps with the time of arrival.
        stamps: "header"
        # Added to the stamps, to bring them onto the common clock.
        offset_s: 0.0
        # Data further than this from an image is not used.
        timeout_s: 2.0

      tracks:
        # The topic. Empty: the default name, or by type in a bag. `none`: unused.
        topic: ""
        # `receive` replaces the sensor's stamps with the time of arrival.
        stamps: "header"
        # Added to the stamps, to bring them onto the common clock.
        offset_s: 0.0
        # Data further than this from an image is not used.
        timeout_s: 0.15
        # The names of class ids 0, 1, 2 and so on, where a Detection3DArray numbers them.
        # class_names: []

    agents:
      # A transformers detection model: its name, or a folder.
      detector: "facebook/detr-resnet-50"
      # The size at which the detector sees a frame; a panorama gets about twice this. Time grows in
      # step, and so does the reach for small agents.
      detector_megapixels: 0.47
      # Run the detector on every Nth frame that is processed, and follow agents by LiDAR between.
      # Above 1, a new agent can be reported up to N - 1 frames later.
      detect_every: 1
      # The detector's score that starts a track. Higher scores count for a track, and lower ones
      # against it; those under half of this are ignored.
      min_confidence: 0.85
      # Agents further away are left out.
      max_range_m: 80.0
      # How long a hidden agent keeps its track id.
      coast_s: 1.5
      # Report what LiDAR finds in the ego path, and the detector does not know.
      obstacles: true
      # Lower things, such as kerbs and speed bumps, are not obstacles.
      obstacle_min_height_m: 0.3

    saliency:
      # A file from `drivesal train saliency`, of any network; empty for the shipped one.
      weights: ""
      # Where DINOv2-small's weights are: a name or a folder.
      backbone: "facebook/dinov2-small"
      # `sage` is gaze with road objects and the stages; `gaze` is gaze alone.
      layer: "sage"
      # The widest map to publish.
      max_width_px: 960
      # Run the network on every Nth frame that is processed, and reuse its answer between. The
      # agent, depth and intent steps still follow every frame.
      network_every: 1
      # Time constant that evens out small changes; 0 for none.
      steadiness_s: 0.2
      # Tracked agents are at least this share of the peak; 0 for off.
      agent_level: 0.5

      depth:
        # Near things gain, up to twofold.
        enabled: true
        # Nearness is this over the range, and 1 at most.
        near_m: 6.0
        # A transformers depth model, by name or folder, for frames without LiDAR.
        model: ""

      intent:
        # At low speed, crossing pedestrians stand out.
        enabled: true
        # Above this ego speed, or at an unknown one, the stage does nothing.
        max_speed_kmh: 15.0
        # The map is multiplied by this on them and divided elsewhere.
        factor: 2.0
        # The crossing probability from which a pedestrian counts.
        min_probability: 0.5
        # A file from `drivesal train intent`; empty for the shipped one.
        weights: ""

    ranking:
      # `default`, `generated` (learned from no third party's data), or a weight file's path.
      weights: "default"
      # A transformers model or folder for the semantic map. Unset, the agents' boxes make it.
      segmentation_model: ""
      # Give the network the image's features.
      use_rgb: true
      # Give the network the depth and semantic map.
      use_depth: true
      # Give the network the points in each box.
      use_points: true
      # An agent that meets the footprint this soon is high.
      floor_time_s: 2.0
      # An agent in our path is high if avoiding it takes harder braking.
      floor_braking_mps2: 3.0
      # Time before that braking begins.
      reaction_s: 0.5
      # A level falls only after this long below it.
      hold_s: 0.5

    outputs:
      # The overlay is at most this wide.
      overlay_width_px: 1600
      # Opacity of the saliency map's peak in the overlay; 0 hides it.
      overlay_saliency_opacity: 0.5
      # Lines of captions under the overlay's picture.
      overlay_caption_lines: 4

    node:
      # Configure and activate at once. Turn it off under a lifecycle manager.
      autostart: true
      # Of the subscriptions. `auto` is reliable where every publisher is.
      reliability: "auto"
      # Markers vanish this long after the last result.
      marker_lifetime_s: 2.0
