"""What the benchmarks share: timing, servers, peers and page visits."""
