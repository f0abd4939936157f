"""What machine code needs: compiling, record layouts, lanes, threads and portable maths."""
