// A webhook receiver that checks signatures and prints what it is sent.
//   ARGUS_WEBHOOK_SECRET=whsec_... node receiver.mjs [PORT]
import console from 'node:console';
import { createServer } from 'node:http';
import process from 'node:process';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

if (!process.env.ARGUS_WEBHOOK_SECRET) {
  console.error('Set ARGUS_WEBHOOK_SECRET to the secret of the destination.');
  process.exit(1);
}
const webhook = new Webhook(process.env.ARGUS_WEBHOOK_SECRET);

const server = createServer(async (request, response) => {
  try {
    const body = await text(request);
    webhook.verify(body, request.headers);
    // A message can come twice, with the same webhook-id. A real receiver would skip the ids that it has seen.
    console.log(`verified ${request.headers['webhook-id']} ${body}`);
    response.writeHead(204).end();
  } catch (error) {
    console.error(`refused: ${error.message}`);
    response.writeHead(401).end();
  }
});
server.listen(Number(process.argv[2] ?? 8787), '127.0.0.1', () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port}`),
);
