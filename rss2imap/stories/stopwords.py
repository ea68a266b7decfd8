"""Words too common to say what a report is about. Other languages rely on such words' low weight in the window."""

_BY_LANGUAGE = {
    "en": """a about above after again against ago all almost also am amid among an and another any are around as at
        back be because been before being between both but by can could did do does doing don down during each even
        ever every few for from get gets got had has have having he her here him his how however if in into is it its
        just last like ll made make makes many may me might more most much must my near next no nor not now of off on
        once one only onto or other our out over own per re said same say saying says she should since so some still
        such than that the their them then there these they this those though through to too two under until up upon
        ve very via was way we were what when where whether which while who whom whose why will with within without
        would yet you your according new news report reports reported told breaking live update updates video watch
        monday tuesday wednesday thursday friday saturday sunday today yesterday morning afternoon evening night
        day days week year years time first mr ms mrs comments read continue""",
    "de": """aber als am auch auf aus bei bis das dass dem den der des die ein eine einem einen einer er es für haben
        hat ich im ist mehr mit nach nicht noch nur oder sich sie sind soll über um und vom von vor werden wie wir
        wird zu zum zur""",
    "fr": """à après au aux avec ce ces cette dans de du elle en est et été il la le les leur mais ne ont ou par pas
        plus pour qu que qui sa se ses son sont sur un une""",
    "es": "al como con del el entre es esta este ha las lo los más para por sin sobre su sus tras una",
    "it": "alla anche che da dal dei della di gli nel nella non più sono sul",
    "pt": "ao às com das dos em foi mais na não nas nos os pela pelo são um uma",
    "nl": "aan bij dat een het maar met naar niet om ook op te uit van voor zijn",
    "ru": "без был была было все во для до его если же за из или как ко на не но об от по после при со так что это",
    "uk": "від які який із про та це що як",
}

STOP_WORDS = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())
