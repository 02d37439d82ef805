/* The annotation types are in types.h. No function of this library takes a category. */
#pragma once

#include "types.h"
