// Every model.
#pragma once

#include "softroot/fuzzy.hpp"
#include "softroot/indclus.hpp"
#include "softroot/rootclus.hpp"
#include "softroot/spatial.hpp"
