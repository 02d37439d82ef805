/* Shorthand for causal profiling. It vanishes if ROCPROFSYS_CAUSAL_ENABLED is 0. */
#pragma once

#if defined(ROCPROFSYS_CAUSAL_ENABLED) && ROCPROFSYS_CAUSAL_ENABLED == 0
#define ROCPROFSYS_CAUSAL_BEGIN(label)
#define ROCPROFSYS_CAUSAL_END(label)
#define ROCPROFSYS_CAUSAL_PROGRESS_NAMED(label)
#else
#include "user.h"
#define ROCPROFSYS_CAUSAL_BEGIN(label) rocprofsys_user_push_region(label);
#define ROCPROFSYS_CAUSAL_END(label) rocprofsys_user_pop_region(label);
#define ROCPROFSYS_CAUSAL_PROGRESS_NAMED(label) rocprofsys_user_progress(label);
#endif

#define ATT_USER_QUOTE(text) #text
#define ATT_USER_LINE(line) ATT_USER_QUOTE(line)
#define ROCPROFSYS_CAUSAL_PROGRESS ROCPROFSYS_CAUSAL_PROGRESS_NAMED(__FILE__ ":" ATT_USER_LINE(__LINE__))
