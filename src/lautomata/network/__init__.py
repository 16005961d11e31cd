"""Networks, their demands and paths, and what befalls them."""
