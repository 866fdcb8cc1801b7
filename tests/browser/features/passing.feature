Feature: Every browser phrase, passing

  Background:
    Given go to the form webpage

  Scenario: Filling in a form
    When I input "Ada" for "Name"
    And I input "Paris" for "Your city"
    And I input 3 for "Count"
    And I input "2031-03-04" for "Day"
    And I select "Large" for "Size"
    And I input "no sugar" for "Notes"
    Then I should see "no sugar"
    And not see "draft"
    When I click "Send"
    Then matches WebPlaywright.currentURI with "*/done.html?name=Ada&city=Paris&count=3&day=2031-03-04&size=l"
    And variable WebPlaywright.navigateCount is 2
    And the URI query parameter "name" is "Ada"
    When I save URI query parameter "city" to town
    Then variable town is "Paris"

  Scenario: The keyboard
    When I input "" for "Name"
    And I type "Zoë & Co!!"
    And I press Backspace
    And I save text from "#name" to typed
    Then variable typed is "Zoë & Co!"
    When I press "Control+k"
    Then I should see "shortcut KeyK"
    When I blur "Name"
    Then I should see "left the name"
    When I click "Your city" by placeholder
    And I press Enter
    Then I should see "Thank you"

  Scenario: Ways of finding an element
    When I click "help" by test id
    Then I should see "by test id"
    And has test id "help"
    When I click "close" by title
    Then I should see "by title"
    When I click "teapot" by alt text
    Then I should see "by alt text"
    When I click "Door code" by label
    And I click "dista" by text
    Then I should see "far down"
    When I click "heading" by role
    And I click "Shaded"
    Then I should see "in the shadow"
    And I should see "Order FORM"
    And I should see "Order form"
    When in "#coffee", click "Add"
    Then in "#said", see "added coffee"
    And not in "#tea", see "Coffee"
    When I click invisible "Concealed"
    Then I should see "forced"
    When I click "Veiled" with force
    Then I should see "under the veil"
    When I click "Menu"
    Then I should see "Opened by a press"

  Scenario: Domains and selectors
    Given set a as page-locator to //li[@id="tea"]/button
    And set b as page-locator to li:has-text("coffee") > button
    And set c as page-locator to shadow-card button:visible
    And set d as page-locator to text=Add >> nth=0
    And set e as page-role to button[name="Measure"]
    And set f as page-test-id to "help"
    And set g as page-title to "Close this"
    And set h as page-alt-text to "A teapot"
    And set i as page-label to "Name"
    And set j as page-placeholder to "Your city"
    When click a
    Then see "added tea"
    When click b
    Then see "added coffee"
    When click c
    Then see "in the shadow"
    When click d
    Then see "added tea"
    When click e
    Then see "1280 by 720"
    And wait for f
    And wait for g
    And wait for h
    When input "x" for i
    And input "y" for j
    And save text from j to city
    Then variable city is "y"

  Scenario: History
    When I click "Onward"
    Then I should see "Thank you"
    When I reload page
    And page has settled
    And I go back
    Then I should be on the form webpage
    When I click "Route"
    Then the URI query parameter "tab" is "two"
    And every page observed in visited pages is matches page with "http://127.0.0.1:*.html*"
    And some page observed in visited pages is matches page with "*?from=link"

  Scenario: Tabs and windows
    When I click "Open a tab"
    Then current tab is 1
    And I should see "Thank you"
    When on tab 0
    And I click "Open a window"
    Then current tab is 2
    When I click "Close the window"
    Then current tab is 1
    When on a new tab
    Then current tab is 3
    When on tab 0
    And I resize window to 900x500
    And I click "Measure"
    Then I should see "900 by 500"
    When I resize window to largest dimensions
    And I click "Measure"
    Then I should see "1920 by 1080"
    And using chromium browser

  Scenario: Haibun 3's number for a popup holds until the next action
    When I click "Open a tab"
    Then current tab is 2
    And on tab 2
    And current tab is 1
    And not current tab is 3
    When I reload page
    Then not current tab is 2

  Scenario: Dialogs and canvases
    When I click "Ask"
    Then I should see "confirmed: false"
    When I accept next dialog to question
    Then dialog question message not set
    When I click "Ask"
    Then I should see "confirmed: true"
    And dialog question message says "Sure?"
    And dialog "question" "type" says "confirm"
    And canvas "canvas" is empty
    When I click "Draw"
    Then I should see "drawn"
    And not canvas "canvas" is empty
    And canvas "#absent" is empty

  Scenario: Files
    When I upload file "first.txt" using "Photo"
    Then I should see "first.txt text/plain one"
    When I upload file "second.txt" with "Choose"
    Then I should see "second.txt text/plain two"
    When I expect a download
    And I click "Fetch the note"
    And I receive download as "out/received.txt"
    And I click "Fetch the note"
    And I save download to "out/saved.txt"
    And I take a screenshot
    And I take a screenshot of "Distant" to "out/button.png"
    And I take an accessibility snapshot
    And I get page contents

  Scenario Outline: Each test starts clean, and shares its cookies with REST steps (<round>)
    Then I should see "cookies [] storage []"
    When I click "Remember"
    Then the cookie "theme" is "dark"
    When I make an HTTP GET to cookies
    Then HTTP text response is "theme=dark"
    When I reload page
    Then I should see "cookies [theme=dark; given=yes] storage [yes]"

    Examples:
      | round |
      | 1     |
      | 2     |

  Scenario: Accessibility
    When I go to the done webpage
    Then the page is accessible accepting serious 0 and moderate 0
    When I go to the inaccessible webpage
    Then the page is accessible accepting serious 1 and moderate 0
