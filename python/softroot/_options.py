"""The words that string options take. A test keeps them equal to the core's."""

from typing import Literal

Auto = Literal["auto"]

SpatialMetric = Literal["euclidean", "seuclidean", "mahalanobis", "cosine"]
MeanMetric = Literal[SpatialMetric, "correlation", "mixed", "kl", "itakura-saito"]
Metric = Literal[MeanMetric, "manhattan", "s-distance", "jeffreys"]
Membership = Literal["power", "entropy", "polynomial"]
Init = Literal["k-means++", "random", "random-memberships", "k-means"]
Kernel = Literal["rbf", "linear", "polynomial", "precomputed", "adaptive"]
Dissimilarity = Literal["euclidean", "sqeuclidean", "manhattan", "cosine", "precomputed"]
GathGevaForm = Literal["classic", "mixture"]
PossibilisticForm = Literal["1993", "1996"]
SpatialMethod = Literal["mean", "median", "fcm_s", "flicm"]
Covariance = Literal["gustafson-kessel", "gath-geva"]

Proximity = Literal["similarity", "dissimilarity"]
RootClusSearch = Literal["anneal", "als", "brief"]
RootClusInit = Literal["mean", "random"]
