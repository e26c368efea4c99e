
JPP’R…_€Us$HK²J6.c€±/¸I]a^ek]{€]JO}aL’5PB³¶40¦…|E‹Ez¨m|·WcY 6A;B8A?U?BCON@7bp‹qhs