#pragma once

#include "common/strings.hpp"
