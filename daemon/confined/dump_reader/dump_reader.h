/* The dump reader's process. With no privilege and no files of its own, it makes one snapshot of a dump. */
#pragma once

int dump_reader_main(void);
