import { expect } from 'chai';
import { type Browser, chromium, type Page } from 'playwright-core';
import { systemProgram } from '../tools/programs.js';
import { eventually } from '../tools/wait.js';
import { chain, useConsole } from './fixture.js';

const MARKUP = '<img src=x onerror=alert(1)>&amp;#?';

describe('the console in Chromium', () => {
  let browser: Browser | undefined;
  let page: Page;
  const complaints: string[] = [];

  before(async function () {
    const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
    browser = await chromium.launch({ executablePath: systemProgram(this, 'chromium'), args });
    page = await browser.newPage({ colorScheme: 'dark', locale: 'en-US' });
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on(
      'console',
      (message) => message.text().startsWith('Failed to load resource') || complaints.push(message.text()),
    );
    page.on(
      'request',
      (request) => /^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url()) || complaints.push(request.url()),
    );
  });
  after(() => browser?.close());
  afterEach(
    'no script failed, and nothing broke the content policy',
    () => void expect(complaints.splice(0)).to.eql([]),
  );

  const world = useConsole();
  const { db } = world;
  const see = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const click = (name: string) => page.getByRole('button', { name, exact: true }).click();
  // Typing over a selection makes Chromium itself try an inline style, which the policy blocks with a complaint.
  async function write(text: string) {
    for (const key of ['ControlOrMeta+a', 'Backspace']) await page.getByRole('textbox', { name: 'Query' }).press(key);
    await page.keyboard.insertText(text);
  }
  const open = (path: string) => page.goto(`${world.installer.server.url}/#/${path}`);

  it('asks for the link, and takes the token out of the address', async () => {
    await open('alerts');
    await see('The token is missing');
    await page.goto(world.installer.server.link);
    await see('No profiles yet');
    expect(page.url()).not.to.include(world.installer.server.token);
    await page.reload();
    await see('No profiles yet');
  });

  it('marks an error where it is, backtests, and saves', async () => {
    await db.sql(
      `INSERT INTO wires VALUES (1, 1, 2, 2000, 'old', '2026-01-01'), (2, 2, 3, 1500, 'old', '2026-01-03'),
         (3, 7, 8, 5, 'old', '2026-01-03')`,
    );
    await page.keyboard.press('3');
    await write(`SELECT id\nFROM wires WHERE memo <> '😀😀' AND amuont > 1000`);
    await page.keyboard.press('ControlOrMeta+Enter');
    await see('Line 2, column 35');
    expect(await page.locator('.cm-lintRange-error').innerText()).to.equal('amuont');

    await write('SELECT memo, id, amount FROM wires WHERE amount > 1000');
    await page.getByLabel('Time column').fill('day');
    await click('Backtest');
    await see('raised in 3 days');
    expect(await page.getByRole('table', { name: 'Matches' }).locator('tr').allInnerTexts()).to.eql([
      'memo\tid\tamount',
      'old\t1\t2000',
      'old\t2\t1500',
    ]);
    expect(await db.sql('SELECT FROM argus.profiles')).to.be.empty;

    await page.getByLabel('Name').fill(MARKUP);
    await page.reload();
    await click('Save');
    await page.getByRole('heading', { name: MARKUP }).waitFor();
    expect(await db.sql('SELECT name, query FROM argus.profiles')).to.eql([
      { name: MARKUP, query: 'SELECT memo, id, amount FROM wires WHERE amount > 1000' },
    ]);
  });

  it('shows a new alert by itself, with its text as text and its numbers exact', async () => {
    await open('alerts');
    await see('No open alerts');
    await db.sql(
      'INSERT INTO wires (id, amount, memo) VALUES (9007199254740993, 12345678901234567890.123456789010, $1)',
      [MARKUP],
    );
    await see(`memo ${MARKUP}id 9007199254740993amount 12345678901234567890.123456789010`);
    await see('1 raised');
    expect(await page.locator('main img').count()).to.equal(0);
  });

  it('triages from the keyboard, one alert or many', async () => {
    await page.keyboard.press('j');
    await see('Nobody has acted');
    await page.keyboard.press('a');
    await page.locator('tbody').getByText('acknowledged').waitFor();
    await page.keyboard.press('n');
    await page.getByLabel('Your note').fill(MARKUP);
    await page.keyboard.press('Enter');
    await page.locator('.history').getByText(MARKUP).waitFor();

    await db.sql(`INSERT INTO wires (id, amount, memo) VALUES (10, 5000, 'rent'), (11, 6000, 'Rent')`);
    await see('3 alerts');
    await page.keyboard.press('/');
    await page.keyboard.type('rent');
    await see('2 alerts');
    await page.getByLabel('Tick all').check();
    await page.keyboard.press('c');
    await page.getByLabel('The reason').fill('expected');
    await page.keyboard.press('Enter');
    await eventually(async () =>
      expect(await db.sql('SELECT state, reason, notes FROM argus.triage ORDER BY alert_id')).to.eql([
        { state: 'acknowledged', reason: null, notes: 1 },
        { state: 'closed', reason: 'expected', notes: 0 },
        { state: 'closed', reason: 'expected', notes: 0 },
      ]),
    );
  });

  it('silences and pauses a profile, and shows what an edit would gain and lose', async () => {
    await open('profiles');
    await page.locator('tbody').getByText(MARKUP).click();
    await click('1 hour');
    await see('Silenced until');
    await click('End');
    await page.getByText('Silenced until').waitFor({ state: 'detached' });
    await click('Pause');
    await page.locator('tbody').getByText('paused').waitFor();
    await page.getByRole('link', { name: 'Edit', exact: true }).click();
    await write('SELECT memo, id, amount FROM wires WHERE amount < 1600');
    await click('Backtest');
    await see('1 gained');
    await see('4 lost');
  });

  it('draws the network, in either theme', async () => {
    await db.add('chain', chain(1000));
    await db.sync();
    await open('network');
    await page.getByRole('button', { name: /^chain inferred b.amount > 500/ }).click();
    await page.getByRole('heading', { name: 'Inferred predicates' }).waitFor();
    expect(await page.locator('.sheet path').count()).to.equal(5);
    const ground = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const dark = await ground();
    await click('Light theme');
    expect(await ground()).not.to.equal(dark);
  });

  it('goes from a stream to what its model has learnt', async () => {
    await open('streams');
    await see('No streams yet');
    await db.sql(
      `INSERT INTO argus.streams (name, query, backfill)
       VALUES ('scored', 'SELECT id, hoeffding_tree(memo, amount) OVER (ORDER BY id) AS predicted FROM wires', true)`,
    );
    await db.sync();
    await page.reload();
    await page.getByRole('table', { name: 'Streams' }).getByText('scored').click();
    await page.getByRole('table', { name: 'Newest output' }).getByText('9007199254740993').waitFor();
    await page.getByRole('link', { name: 'Its models' }).click();
    await page.getByRole('table', { name: 'Models' }).getByText('scored').click();
    await page.getByRole('table', { name: 'What it has learnt' }).getByText('any row').waitFor();
  });

  it('says when the server has gone', async () => {
    const { server } = await world.visitor('brief', 'reader');
    await page.goto(server.link);
    await see('Engine running');
    await server.stop();
    await see('The console cannot be reached');
    await see('Out of date');
    await eventually(async () => expect(await page.getByRole('alert').count()).to.equal(1));
  });
});
