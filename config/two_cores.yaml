# Five results a second on two CPU cores. docs/performance.md gives what it costs.
/**:
  ros__parameters:
    agents:
      detect_every: 5
    saliency:
      network_every: 2
