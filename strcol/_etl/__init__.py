"""The command line and its files.

cli -> planning -> Job -> local (or cluster): reading -> steps -> writing
"""
