"""Which settings of the factors meet all the limits on the responses?"""
