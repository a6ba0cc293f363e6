"""Settings of the overlay, on its topic and in a replay's video."""

from drivesal_ros.settings.group import Group, setting


class OutputSettings(Group):
    overlay_width_px: int = setting(
        1600, "The overlay is at most this wide.", live=True, ge=640, le=7680
    )
    overlay_saliency_opacity: float = setting(
        0.5, "Opacity of the saliency map's peak in the overlay; 0 hides it.", live=True, ge=0, le=1
    )
    overlay_caption_lines: int = setting(
        4, "Lines of captions under the overlay's picture.", live=True, ge=0, le=20
    )
