// Edits a field, a flow's step and a preset in Directus's own app, as an administrator would, and prints the form of an item.
const [modules, browser, url, flow, operation, preset, shots] = process.argv.slice(2);

(async () => {
  const chromium = await require(modules + "/playwright-core").chromium.launch({ executablePath: browser });
  const page = await chromium.newPage({ viewport: { width: 1400, height: 1000 } });
  page.setDefaultTimeout(120_000);
  await page.route((address) => !address.href.startsWith(url), (route) => route.abort());

  /** @param {string} path */
  const open = (path) => page.goto(`${url}/admin/${path}`);

  /** Clicks the button with the tick that came last, and waits for the write. @param {RegExp} address */
  const save = async (address) => {
    const written = page.waitForResponse((reply) => reply.request().method() === "PATCH" && address.test(reply.url()));
    await page.locator("button:has([data-icon=check]):enabled").last().click();
    if (!(await written).ok()) throw new Error(`the app could not save ${address}`);
  };

  /** @param {string} label */
  const input = (label) => page.locator(".field", { has: page.getByText(label, { exact: true }) }).locator("input").last();

  try {
    await open("login");
    await page.locator("input[type=email]").fill("admin@example.com");
    await page.locator("input[type=password]").fill("test");
    await page.locator("button[type=submit]").click();
    await page.waitForURL((address) => !address.href.includes("login"));

    // The app asks a new project for its owner, whom it would report to its makers. The question is put off.
    await page.getByRole("button", { name: /remind later/i }).click();

    await open("content/shelves/+");
    await page.getByText("As on the label").waitFor();
    console.log(await page.locator("main").innerText());

    await open("settings/data-model/shelves/title");
    await page.locator(".v-drawer").getByText("Field", { exact: true }).first().click();
    await input("Note").fill("Our own help");
    await save(/\/fields\/shelves\/title/);

    await open(`settings/flows/${flow}/${operation}`);
    await input("Message").fill("Good morning");
    await page.locator(".v-drawer button:has([data-icon=check]):enabled").last().click();
    await page.locator(".v-drawer").waitFor({ state: "hidden" });
    await save(/\/flows\//);

    await open(`settings/presets/${preset}`);
    await page.locator(".field", { hasText: "Layout" }).first().locator(".v-select").click();
    await page.getByText("Cards", { exact: true }).last().click();
    await save(/\/presets\//);
  } catch (error) {
    if (shots) await page.screenshot({ path: shots + "/directus.png" });
    throw error;
  } finally {
    await chromium.close();
  }
})();
