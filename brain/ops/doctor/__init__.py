"""`brain doctor`: what is wrong with this box, and how to mend it. It downloads nothing and mends nothing."""
