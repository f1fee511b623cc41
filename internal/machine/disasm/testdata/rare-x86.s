# Encodings that x86asm gets wrong or lacks, and prefixes.
vzeroupper; vzeroall; endbr64; rdsspq %rax; adcx (%rax),%rbx; adox %eax,%ebx
vmovdqu %fs:8(%rax),%ymm0; vpaddd 16(%rip),%zmm1,%zmm2{%k1}{z}; vaddps (%rax){1to16},%zmm1,%zmm2
vaddpd {rz-sae},%zmm1,%zmm2,%zmm3; vmaxps {sae},%zmm1,%zmm2,%zmm3; vcvtps2pd (%rax){1to8},%zmm0
vcvtpd2ps %xmm1,%xmm18; vcvtpd2ps %ymm1,%xmm18; vcvtpd2psy (%rax),%xmm1; vcvtph2ps %xmm1,%ymm18; vrsqrt14pd %zmm1,%zmm2
vpclmulhqlqdq %xmm1,%xmm2,%xmm3; vprotd $3,%xmm1,%xmm2; sha256rnds2 %xmm0,%xmm1,%xmm2; crc32b (%rax),%ecx
bnd jmp *8(%rip); notrack jmp *%rax; repz ret; repnz scasb; lock cmpxchg16b (%rdi); pushfq; enter $8,$0
movabs 0x1122334455667788,%al; mov (%eax,%ebx,2),%ch; mov %cr3,%rax; fstcw (%rax); prefetchw (%rax)
