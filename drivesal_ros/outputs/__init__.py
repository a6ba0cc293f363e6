"""From results to messages, markers, pictures and JSON."""
