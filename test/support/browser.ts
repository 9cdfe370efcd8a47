import { chromium } from 'playwright-core';
import { packagePath } from '../../platform/package-root.ts';
import { complaintOf, isProgram, isRoot, programOnPath, runProgram } from '../../workers/servers/programs.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

const findChromium = () =>
  process.env.CHROMIUM_PATH ||
  [...NAMES.map(programOnPath), ...MAC_APPS, chromium.executablePath()].find((path) => path && isProgram(path));

async function withApt() {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  await runProgram('apt-get', ['update', '-qq'], { env });
  await runProgram('apt-get', ['install', '-qq', '--no-install-recommends', 'chromium'], { env });
}

const withPlaywright = () =>
  runProgram(process.execPath, [
    packagePath('node_modules/playwright-core/cli.js'),
    'install',
    '--no-shell',
    'chromium',
  ]);

/** Finds a Chromium, or installs one. Without any, the page's tests fail: they are never skipped. */
export async function launchChromium() {
  const complaints = [];
  for (const install of isRoot && programOnPath('apt-get') ? [withApt, withPlaywright] : [withPlaywright]) {
    if (findChromium()) break;
    console.error("Installing Chromium for the page's tests.");
    await install().catch((error) => complaints.push(complaintOf(error)));
  }
  const executablePath = findChromium();
  if (!executablePath) {
    throw new Error(
      `THE PAGE IS NOT TESTED. Install Chromium, or name one in CHROMIUM_PATH.\n${complaints.join('\n')}`,
    );
  }
  // WebGL without a graphics card. The emulated one is far too slow to draw the rest of the page with.
  const args = ['--use-angle=swiftshader-webgl', '--enable-unsafe-swiftshader', '--disable-gpu-compositing'];
  return chromium.launch({ executablePath, args });
}

/** A browser of its own with one tab. `complaints` gathers its errors, and its requests to anywhere but `origin`. */
export async function openTab(browser, origin, options = {}) {
  const context = await browser.newContext({ locale: 'en-GB', viewport: { width: 1200, height: 700 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const complaints: string[] = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(String(error)));
  page.on('request', (request) => {
    if (!request.url().startsWith(origin) && !/^(blob|data):/.test(request.url())) complaints.push(request.url());
  });
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'confirm') complaints.push(`A ${dialog.type()} was opened.`);
    dialog.accept();
  });
  return { context, page, complaints };
}
