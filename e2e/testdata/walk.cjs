// Walks the viewer as a reader would, and prints what it found on each page.
const [modules, axeFile, browser, home, shots] = process.argv.slice(2);
const axe = require("fs").readFileSync(axeFile, "utf8");

(async () => {
  const chromium = await require(modules + "/playwright-core").chromium.launch({ executablePath: browser });
  const page = await chromium.newPage();
  const found = { pages: {}, problems: [] };
  page.on("request", (r) => /^(data|file):/.test(r.url()) || r.url().startsWith(home) || found.problems.push("asked " + r.url()));
  page.on("console", (m) => found.problems.push(m.text()));
  page.on("pageerror", (e) => found.problems.push(e.message));

  // unreached returns what can be used with the mouse, and is not reached by the tab key.
  const unreached = async () => {
    const count = await page.evaluate(() => {
      window.usable = new Set([...document.querySelectorAll("a[href], button, summary, select, input")].filter((e) => e.checkVisibility()));
      document.addEventListener("focusin", (event) => window.usable.delete(event.target));
      window.usable.delete(document.activeElement);
      return window.usable.size + document.querySelectorAll("[tabindex]").length;
    });
    for (let i = 0; i < count + 3; i++) await page.keyboard.press("Tab");
    return page.evaluate(() => [...window.usable].map((e) => e.outerHTML));
  };

  const look = async (name) => {
    await page.waitForLoadState();
    const problem = (text) => found.problems.push(`${name}: ${text}`);
    found.pages[name] = { url: page.url(), text: await page.locator("body").innerText() };
    if (await page.locator("main script, main iframe, [onerror], #planted").count()) problem("markup became an element");

    await page.evaluate(axe);
    for (const [width, colorScheme] of [[360, "dark"], [360, "light"], [1280, "dark"], [1280, "light"]]) {
      await page.setViewportSize({ width, height: 900 });
      await page.emulateMedia({ colorScheme });
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) problem(`too wide at ${width}`);
      if (shots) await page.screenshot({ path: `${shots}/${name}-${width}-${colorScheme}.png`, fullPage: true });
      if ((width === 360) !== (colorScheme === "dark")) continue;

      const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
      for (const v of violations.filter((v) => v.impact === "serious" || v.impact === "critical")) problem(`${v.id}: ${v.nodes[0].html}`);
    }
    for (const element of await unreached()) problem("the keyboard misses " + element);
  };
  const click = (name, within = page) => within.getByRole("link", { name }).first().click();

  await page.goto(home);
  await look("runs");
  await page.getByLabel("From").selectOption({ label: "runs/first" });
  await page.getByLabel("To").selectOption({ label: "runs/second" });
  await page.getByRole("button", { name: "Compare" }).click();
  await look("compare");

  await page.goto(home);
  await click("runs/first");
  await look("report");
  await click("pipe", page.locator("#cost"));
  await look("cell");
  await click("Show all");
  await look("trials");
  await page.getByLabel("Outcome").selectOption("timed out");
  await page.keyboard.press("Tab");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.waitForURL(/outcome=/);
  found.timedOut = await page.locator(".rows a.go").allInnerTexts();
  await click("Show all");
  await page.getByLabel("Text in the conversation").fill("| TEE");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=/);
  found.searched = await page.locator(".rows a.go").allInnerTexts();

  await click("note/pipe/1");
  await look("escape");
  found.marks = await page.locator("mark").allInnerTexts();
  await page.goBack();
  await click("Side by side");
  await look("pair");
  await click("Choose another in place of note/cli/1");
  await click("Choose : note/mcp/1");
  await look("chosen");
  await click("note/mcp/1");
  await page.getByRole("button", { name: "Open all folds" }).click();
  await page.locator("main img").scrollIntoViewIfNeeded();
  found.imageWidth = await page.locator("main img").evaluate(async (image) => (await image.decode(), image.naturalWidth));
  await look("image");

  for (const [name, key] of [["compaction", "note/long/1"], ["error", "other/long/1"], ["timeout", "note/slow/1"]]) {
    await page.goto(found.pages.trials.url);
    await click(key);
    await look(name);
  }

  await page.goto(home);
  await click("See where the tokens went");
  await look("logs");
  await click(/claude-loop\.jsonl, lines/);
  found.landedOn = await page.locator(":target").innerText();
  found.pins = await page.locator(".chart .pin").count();
  await look("log");

  await page.goto("file://" + process.cwd() + "/report.html");
  await look("file");
  await click("long", page.locator("#cost"));
  found.landing = await page.locator(":target").evaluate((side) => {
    const box = side.getBoundingClientRect();
    const topTask = document.elementFromPoint(innerWidth / 2, 5).closest(".task").querySelector("h3").innerText;
    return { text: side.innerText.split("\n")[0], onScreen: side.checkVisibility() && box.top >= 0 && box.top < 100 && box.right <= innerWidth, topTask };
  });
  await page.getByLabel("pipe").uncheck();
  found.sides = await page.locator(".task").first().locator(".side:visible > p:first-child b").allInnerTexts();

  console.log(JSON.stringify(found));
  await chromium.close();
})();
