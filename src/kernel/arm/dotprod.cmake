set(dotprod_flags -march=armv8.2-a+dotprod)
