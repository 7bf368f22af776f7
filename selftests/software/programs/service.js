// SPDX-License-Identifier: GPL-2.0
// A web server whose requests go through libuv's pool of threads.
const crypto = require('crypto');

require('http')
	.createServer((request, response) => crypto.randomBytes(
			      16, (error, bytes) => response.end(bytes)))
	.listen(8080, '127.0.0.1');
