// Renders with three.js in headless Chromium, on whatever OpenGL the display has, and prints one JSON line.
// usage: node driver.mjs NODE_MODULES CHROMIUM JOB_JSON; page.mjs says what a job holds.
import { createReadStream, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const [modules, executablePath, jobText] = process.argv.slice(2);
const job = JSON.parse(jobText);
const { chromium } = createRequire(import.meta.url)(path.join(modules, 'playwright-core'));

const folders = new Map([
  ['three', path.join(modules, 'three')],
  ['bench', path.dirname(fileURLToPath(import.meta.url))],
]);
function publish(name, file) {
  folders.set(name, path.dirname(file));
  return `/${name}/${encodeURIComponent(path.basename(file))}`;
}

const imports = { three: '/three/build/three.module.js', 'three/addons/': '/three/examples/jsm/' };
const server = createServer((request, response) => {
  const [, folder, ...names] = path.posix.normalize(decodeURIComponent(request.url)).split('/');
  if (!folders.has(folder)) {
    response.setHeader('content-type', 'text/html');
    response.end(`<script type="importmap">${JSON.stringify({ imports })}</script>`);
    return;
  }
  if (/\.m?js$/.test(request.url)) response.setHeader('content-type', 'text/javascript');
  const file = createReadStream(path.join(folders.get(folder), ...names));
  file.on('error', () => response.writeHead(404).end());
  file.pipe(response);
});
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));

const args = ['--use-angle=gl', '--ignore-gpu-blocklist', '--no-first-run', '--disable-quic', '--disable-sync',
  '--disable-background-networking', '--disable-component-update'];
const browser = await chromium.launch({ executablePath, args });
try {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const urls = { scene: publish('scene', job.scene), env: job.env && publish('env', job.env) };
  const { png, ...result } = await page.evaluate(
    async (pageJob) => (await import('/bench/page.mjs')).render(pageJob), { ...job, ...urls });
  writeFileSync(job.out, png, 'base64');
  console.log(JSON.stringify({ ...result, written_ms: 1000 * process.uptime() }));
} finally {
  await browser.close();
  server.close();
}
