long peer(long x) { return x * 3; }
