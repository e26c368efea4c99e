J
\Nt>T[YK\U