// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Linked with --wrap=show_main, this makes "krping show" end as a run does after SIGTERM. */
#include <signal.h>

#include "tools/krping/cmd/show.h"
#include "tools/krping/util/child.h"

typeof(show_main) __real_show_main;

int __wrap_show_main(const struct args *args)
{
	signals_catch();
	raise(SIGTERM);
	return __real_show_main(args);
}
