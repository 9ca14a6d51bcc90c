"""Every variable of every kind of result, with its dimensions and its meaning.

Which of them a result has depends on its options, among which is the kind of values, and on nothing else in the data.
"""
