/* TFRecord's checksum, which its writer needs too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* CRC-32C, rotated and offset. */
uint32_t tfrecord_checksum(const void *bytes, size_t length);
