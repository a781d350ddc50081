format: 1
description: Playwright's CLI with its skill against Playwright's MCP server, on a seeded site.
world: site

programs:
  browser:
    any:
      - ${TOOLFIT_BROWSER}
      - chromium
      - google-chrome
      - chromium-browser
      - /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
      - /Applications/Chromium.app/Contents/MacOS/Chromium
    install: install Chromium or Chrome (sudo apt-get install chromium), or set TOOLFIT_BROWSER to its path

# Chromium's own sandbox cannot start inside the trial's, so both arms turn it off.
arms:
  baseline: {}

  skill:
    npm: "@playwright/cli@0.1.22"
    skill: ${npm:@playwright/cli}/skills/playwright-cli
    shell: {allow: [playwright-cli]}
    files:
      .playwright/cli.config.json:
        browser:
          browserName: chromium
          isolated: true
          launchOptions: {executablePath: "${program:browser}", headless: true, chromiumSandbox: false}

  mcp:
    npm: "@playwright/mcp@0.0.86"
    mcp:
      playwright:
        command: playwright-mcp
        args: [--headless, --isolated, --browser, chromium, --executable-path, "${program:browser}", --no-sandbox]
