"""Measures kikudex beside kikuchipy, PyEBSDIndex and de-ebsd."""
