// A webhook's receiver on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** `answer` gives a status and headers, or nothing in order to hang. `posts` has every request. */
export async function receiver(t, answer = () => [200]) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, type: request.headers['content-type'], ...JSON.parse(await text(request)) });
    const reply = answer(posts.length);
    if (reply) response.writeHead(...reply).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { posts, url: `http://127.0.0.1:${server.address().port}/secret?a=1,2` };
}
