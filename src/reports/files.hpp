#pragma once

#include "common/files.hpp"
