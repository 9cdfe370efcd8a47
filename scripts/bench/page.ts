import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { graphFile } from '../../features/graph/graph-file.ts';
import { launchChromium } from '../../test/support/browser.ts';
import { atMost } from './rows.ts';

const FRAMES = 60;

/** Communities of 250, in which each node has two edges to earlier ones. Every tenth node has one to anywhere. */
function generatedGraph(size): any {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const nodes = Array.from({ length: size }, (_, n) => ({
    id: `${n}`,
    label: `Note ${n}`,
    kind: 'note',
    community: Math.floor(n / 250),
  }));
  const edges = nodes.flatMap((_, n) =>
    (n % 250 ? [n - 1 - below(n % 250), n - 1 - below(n % 250), ...(n % 10 ? [] : [below(size)])] : []).map(
      (target) => ({ source: `${n}`, target: `${target}`, relation: 'links_to', origin: 'link', evidence: [] }),
    ),
  );
  const communities = Array.from({ length: size / 250 }, (_, id) => ({ id, name: `Topic ${id}`, size: 250 }));
  return { nodes, edges, communities };
}

/** The CPU time of the page's own thread for each frame of a drag. Drawing is the graphics card's, and is left out. */
async function dragCost(browser, folder, size) {
  const file = join(folder, `${size}.html`);
  writeFileSync(file, await graphFile('bench', generatedGraph(size)));
  const page = await browser.newPage();
  await page.goto(pathToFileURL(file).href);
  await page.locator('.canvas[aria-busy=false]').waitFor({ timeout: 300_000 });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const spent = async () =>
    (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  await page.mouse.move(400, 30);
  await page.mouse.down();
  const before = await spent();
  for (let frame = 1; frame <= FRAMES; frame++) {
    await page.mouse.move(400 + frame, 30 + frame);
    await page.evaluate('new Promise(requestAnimationFrame)');
  }
  const cost = ((await spent()) - before) / FRAMES;
  await page.close();
  return cost;
}

export async function page({ tempFolder }) {
  const browser = await launchChromium();
  try {
    const [small, large] = [await dragCost(browser, tempFolder(), 1000), await dragCost(browser, tempFolder(), 10_000)];
    return [
      atMost("The page's CPU time for a frame at 10,000 nodes", large, 'ms', 16),
      atMost('The same, against 1,000 nodes', large / small, 'times', 3),
    ];
  } finally {
    await browser.close();
  }
}
