// Sends each prime below `n` down the pipe, without knowing how many there are or where each goes.
kernel void sieve(write_only pipe uint primes, uint n) {
    uint candidate = get_global_id(0);
    if (candidate < 2 || candidate >= n) return;
    for (uint divisor = 2; divisor * divisor <= candidate; divisor++)
        if (candidate % divisor == 0) return;
    write_pipe(primes, &candidate);
}

// Each work-item takes one prime, if any is left, and counts its last digit.
kernel void tally(read_only pipe uint primes, global uint* digits) {
    uint prime;
    if (read_pipe(primes, &prime) == 0) atomic_inc(&digits[prime % 10]);
}
