Feature: <b>Markup</b> <!-- is text

  Scenario: <script>alert(1)</script>
    Given </script><img src=x onerror=alert(1)>
