long far_away(long x) { return x * 0x7531; }
