"""Bottleneck views: do these features separate this class from the rest?"""
