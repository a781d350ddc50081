package e2e

import (
	"os"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// inspector opens a page in each way that it may be read, and says what it found.
const inspector = `
const [modules, browser, file] = process.argv.slice(2);
(async () => {
  const chromium = await require(modules + "/playwright-core").chromium.launch({executablePath: browser});
  const page = await chromium.newPage(), found = {requests: [], problems: [], overflows: [], backgrounds: []};
  page.on("request", (r) => found.requests.push(r.url()));
  page.on("console", (m) => found.problems.push(m.text()));
  const began = Date.now();
  await page.goto("file://" + file);
  await page.screenshot();
  found.milliseconds = Date.now() - began;
  found.headings = await page.locator("h1, h2").allTextContents();
  found.foreign = await page.locator("script, img, iframe, form").count();
  found.deadLinks = await page.evaluate(() => [...document.links].filter((a) => !document.getElementById(a.hash.slice(1))).length);
  if (await page.locator("#cost a").count()) {
    await page.locator("#cost a").first().click();
    found.marks = await page.locator("mark:visible").allTextContents();
    found.sides = await page.locator("details[open] .sides > div").evaluateAll((all) => all.map((e) => e.getBoundingClientRect().top));
  }
  for (const [width, colorScheme, media] of [[1200, "light", "screen"], [360, "dark", "screen"], [720, "dark", "print"]]) {
    await page.setViewportSize({width, height: 800});
    await page.emulateMedia({colorScheme, media});
    found.overflows.push(await page.evaluate(() => document.documentElement.scrollWidth > innerWidth));
    found.backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  console.log(JSON.stringify(found));
  await chromium.close();
})();
`

func browserPath(t testing.TB) string {
	if path := os.Getenv("TOOLFIT_BROWSER"); path != "" {
		return path
	}
	return Need(t, "chromium")
}

// playwright returns the folder that holds playwright-core.
func playwright(t testing.TB) string { return NPM(t, "@playwright/mcp", "0.0.86").Modules }

// open holds a page to what all of ours promise, in real Chromium, and returns the rest of what was found.
func (u *user) open(html string) gjson.Result {
	t := u.t
	needBrowser(t)
	u.write(map[string]string{"page.html": html, "inspect.cjs": inspector})
	found := gjson.Parse(u.run("node inspect.cjs", playwright(t), browserPath(t), u.path("page.html")).stdout)
	Equal(t, "requests, problems, foreign elements and dead links", found.Get("[requests.#,problems,foreign,deadLinks]").Raw, "[1,[],0,0]")
	Equal(t, "overflows on a desk, a phone and paper", found.Get("overflows").Raw, "[false,false,false]")
	Equal(t, "backgrounds", found.Get("backgrounds").Raw, `["rgb(255, 255, 255)","rgb(20, 23, 27)","rgb(255, 255, 255)"]`)
	return found
}
