// Every model, and the indices that judge a clustering.
#pragma once

#include "softroot/fuzzy.hpp"
#include "softroot/indclus.hpp"
#include "softroot/rootclus.hpp"
#include "softroot/spatial.hpp"
#include "softroot/validity.hpp"
