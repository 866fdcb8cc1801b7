# language: fr
Fonctionnalité: Toutes les langues de Gherkin

  Scénario: Les mots-clés sont traduits
    Soit set boisson to "cidre"
    Alors variable boisson is "cidre"
