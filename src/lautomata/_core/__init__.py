"""What every part uses: compiling, random numbers, errors, files, options, threads, estimates and wording."""
