// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reading and writing the lines between the controller and an agent. */
#include <sys/socket.h>
#include <unistd.h>

#include "tools/krping/cluster/message.h"
#include "tools/krping/util/text.h"

#define MARK		"@krping "
#define LEAST_ROOM	2048

/* One read(), and its result. At the end, a last line gets its missing newline. */
ssize_t stream_fill(struct stream *stream)
{
	ssize_t got;

	stream->len -= stream->start;
	if (stream->len > LONGEST_MESSAGE)
		stream->len = 0;
	if (stream->len)
		memmove(stream->buf, stream->buf + stream->start, stream->len);
	stream->start = 0;
	if (stream->size - stream->len < LEAST_ROOM) {
		stream->size = 2 * (stream->size ?: LEAST_ROOM);
		stream->buf = must(realloc(stream->buf, stream->size));
	}
	got = read(stream->fd, stream->buf + stream->len, stream->size - stream->len);
	if (got > 0)
		stream->len += got;
	else if (!got && stream->len)
		stream->buf[stream->len++] = '\n';
	return got;
}

/* The next whole line, valid until stream_fill(), or NULL. */
char *stream_line(struct stream *stream)
{
	char *line, *end;

	if (stream->start == stream->len)
		return NULL;
	line = stream->buf + stream->start;
	end = memchr(line, '\n', stream->len - stream->start);
	if (!end)
		return NULL;
	stream->start = end + 1 - stream->buf;
	/* A NUL in the noise must not hide a mark behind it. */
	for (char *at = line; (at = memchr(at, '\0', end - at));)
		*at = ' ';
	while (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

void stream_close(struct stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->buf);
	*stream = (struct stream){ .fd = -1 };
}

/* Takes @line apart. False if it is noise. */
bool message_parse(struct message *message, char *line)
{
	char *rest = strstr(line, MARK), *end;

	if (!rest)
		return false;
	rest += strlen(MARK);
	message->word = strsep(&rest, " ");
	if (!rest)
		return false;
	message->number = strtoul(rest, &end, 10);
	message->text = end + (*end == ' ');
	return end > rest;
}

bool message_is(const struct message *message, const char *word)
{
	return !strcmp(message->word, word);
}

/* In one piece. A socket whose reader has gone raises no signal. */
bool message_send(int fd, const char *word, unsigned long number, const char *text)
{
	__autofree char *line = text_new(MARK "%s %lu %s\n", word, number, text);
	ssize_t len = strlen(line), sent = send(fd, line, len, MSG_NOSIGNAL);

	if (sent < 0 && errno == ENOTSOCK)
		sent = write(fd, line, len);
	return sent == len;
}
